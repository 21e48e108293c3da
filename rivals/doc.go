// Package rivals has only tests. They measure the kit beside the libraries that it
// replaces. The module is outside go.work, so that their requirements cannot shift
// the project's: run it with GOWORK=off. Its path is under the kit's, so that it may
// import the kit's table of hazards.
package rivals
