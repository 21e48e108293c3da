// Package kit is the root of a module for the authors of Kubernetes operators. It
// has no API of its own: package child makes an owner's children what its spec says,
// and package stable tells whether they are really rolled out.
package kit
