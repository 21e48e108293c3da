// Package since tells which cases reach the code that has changed since a commit, from the map of an earlier run.
package since

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/wholefile"
)

// MapName is the file in the output folder. It outlasts the reports.
const MapName = "code-map.json"

const mapVersion = 1

// A Map has the functions that each case of a whole run reached.
type Map struct {
	Version int `json:"seatrialCodeMap"`
	// Commit is that of the work tree in which it was made.
	Commit string `json:"commit"`
	// Inputs has a digest of all but the code that decides what a case reaches, by its name.
	Inputs map[string]string `json:"inputs"`
	// Functions have a [gocover.Function.Key] each.
	Functions []string `json:"functions"`
	// AtStart are those that a process runs before it has any resource.
	AtStart Functions            `json:"atStart"`
	Cases   map[string]Functions `json:"cases"`
}

// Functions is a set of their indexes. The zero value is empty.
type Functions struct{ bits big.Int }

// Add adds one.
func (f *Functions) Add(index int) {
	if !f.Has(index) {
		f.bits.SetBit(&f.bits, index, 1)
	}
}

// Has reports whether one is in the set.
func (f Functions) Has(index int) bool { return f.bits.Bit(index) == 1 }

// Union returns those of both sets.
func (f Functions) Union(other Functions) (both Functions) {
	both.bits.Or(&f.bits, &other.bits)
	return both
}

// MarshalJSON writes the bits in base64.
func (f Functions) MarshalJSON() ([]byte, error) { return json.Marshal(f.bits.Bytes()) }

// UnmarshalJSON reads that.
func (f *Functions) UnmarshalJSON(encoded []byte) error {
	var bits []byte
	err := json.Unmarshal(encoded, &bits)
	f.bits.SetBytes(bits)
	return err
}

// NewMap has no cases yet.
func NewMap(code *gocover.Map, atStart Functions) *Map {
	m := &Map{Version: mapVersion, AtStart: atStart, Cases: map[string]Functions{}}
	for _, f := range code.Functions {
		m.Functions = append(m.Functions, f.Key())
	}
	return m
}

// Add notes more that a case has reached. One that is not known to reach anything stays out, and so is always run.
func (m *Map) Add(id string, reached Functions) {
	if reached.bits.Sign() != 0 {
		m.Cases[id] = m.Cases[id].Union(reached)
	}
}

// Save writes the map into an output folder, unless a file of the user's has its name.
func (m *Map) Save(out string) error {
	path := filepath.Join(out, MapName)
	var head struct{ SeatrialCodeMap int }
	if earlier, err := os.ReadFile(path); err == nil && len(earlier) > 0 && (json.Unmarshal(earlier, &head) != nil || head.SeatrialCodeMap == 0) {
		return fmt.Errorf("%s was not written by seatrial, and is not overwritten; move it away, or choose another folder with --out", path)
	}
	encoded, _ := json.Marshal(m) // it has nothing that JSON lacks
	return wholefile.Write(path, encoded)
}

func readMap(out string) (*Map, error) {
	path, m := filepath.Join(out, MapName), &Map{}
	encoded, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("no whole run has left a %s", path)
	case err != nil:
		return nil, err
	case json.Unmarshal(encoded, m) != nil || m.Version != mapVersion:
		return nil, fmt.Errorf("%s is damaged, or from another release of seatrial", path)
	}
	return m, nil
}
