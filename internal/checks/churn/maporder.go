package churn

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Go map of two keys comes out in the same order seven times of eight, and one of eight keys only once.
// So a map that an operator turns into a list, a text or a hash is tried with that many.

// moreEndings make six more keys of one.
const moreEndings = "abcdef"

// crowdedMaps returns an edit that gives each such map six more keys, if the operator carries that out.
func crowdedMaps(env check.Env) (crowded []plan.Edit) {
	const most = 12
	var additions, tries []plan.Edit
	for _, edit := range env.Plan.Edits {
		if addedKey(edit) != nil && !slices.ContainsFunc(additions, func(other plan.Edit) bool { return other.Field == edit.Field }) {
			additions = append(additions, edit)
		}
	}
	for edit, t := range env.TryEdits(additions) {
		path := addedKey(edit)
		if !env.CarriedOut(t) || !arrivesInOtherForm(t, path.LastKey()) {
			continue
		}
		value, _ := field.Get(edit.After, path)
		for _, ending := range moreEndings {
			edit.After = field.With(edit.After, path[:len(path)-1].Key(path.LastKey()+string(ending)), value)
		}
		if tries = append(tries, edit); len(tries) == most {
			break
		}
	}
	for edit, t := range env.TryEdits(tries) {
		if env.CarriedOut(t) || t.Broken == "" && t.Last().End == trace.Unsettled {
			crowded = append(crowded, edit)
		}
	}
	return crowded
}

// crowdsAMap reports whether these are the changes of an edit from [crowdedMaps].
func crowdsAMap(changes []field.Path) bool {
	return len(changes) == 1+len(moreEndings) && !slices.ContainsFunc(changes, func(path field.Path) bool {
		return path.LastKey() == "" || !strings.HasPrefix(path.LastKey(), changes[0].LastKey())
	})
}

// addedKey returns nil unless an edit only adds an entry to a map of strings that it did not have to make.
func addedKey(edit plan.Edit) field.Path {
	changes := field.Changes(edit.Before, edit.After)
	if len(changes) != 1 || len(changes[0]) < 2 {
		return nil
	}
	path, parent := changes[0], changes[0][:len(changes[0])-1]
	value, _ := field.Get(edit.After, path)
	_, isString := value.(string)
	_, wasThere := field.Get(edit.Before, path)
	_, hadMap := field.Get(edit.Before, parent)
	if !isString || wasThere || !hadMap || path[len(parent)].Key == "" || !strings.HasSuffix(edit.Field, "."+parent[len(parent)-1].Key) {
		return nil
	}
	return path
}

// arrivesInOtherForm reports whether the last step did more to an object than add the key to a map.
func arrivesInOtherForm(t *trace.Trace, key string) bool {
	return slices.ContainsFunc(histories(t, len(t.Steps)-1, len(t.Steps)), func(h history) bool {
		last := h.versions[len(h.versions)-1]
		if last.Deleted || !bytes.Contains(last.Object, []byte(strconv.Quote(key)+":")) {
			return !last.Deleted
		}
		// Its own metadata often has a hash or a copy of the whole object.
		return !last.Created && slices.ContainsFunc(field.Changes(contentOf(h.before), contentOf(last)), func(path field.Path) bool {
			return path[0].Key != "metadata" && path.LastKey() != key
		})
	})
}
