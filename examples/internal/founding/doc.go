// Package founding has only tests. They run the kit's example operators as
// executables, under the roles that they ship with, on a real API server, and replay
// the bugs that each is the answer to.
package founding
