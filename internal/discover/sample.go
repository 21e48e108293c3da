package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/project"
)

const (
	// maxTries bounds the files of one kind that are checked, since each compiles the schema.
	maxTries = 20
	// maxListed is how many samples of one kind a survey lists.
	maxListed = 3
)

var (
	kindLine = regexp.MustCompile(`(?m)^(?:\s*"kind"|kind):\s*["']?(\w+)`)
	// The builder of controller-runtime names the kind that a reconciler is for.
	reconciledKind = regexp.MustCompile(`\bFor\(&(?:\w+\.)?(\w+)\{`)
)

// A kind is a CRD, with the evidence that its resources are worth testing.
type kind struct {
	crd              apiextensionsv1.CustomResourceDefinition
	reconciled, owns bool
	files            []sampleFile
}

// A sampleFile has the evidence that it is a simple example, the strongest first.
type sampleFile struct {
	path                       string
	stored, scaffolded, listed bool
	objects                    int
}

// findSample takes one file: all samples are applied together, a project's
// examples are alternatives, and a kind that nothing reconciles would end the run.
func (f *finder) findSample() (err error) {
	if f.Install == nil {
		if f.contents, err = project.Inspect(f.Config); err != nil {
			return err
		}
	}
	tested, err := project.Tested(f.contents.CRDs, f.Config.CRDs)
	if err != nil || len(tested) == 0 {
		return err
	}
	f.Sample = &Choice{}
	kinds := f.kinds(tested)
	subject := kinds[0].crd
	for _, k := range kinds {
		if f.Sample.Taken != "" && !f.survey {
			break
		}
		valid, broken := f.validSamples(k, f.contents.CRDs)
		if f.Sample.Taken == "" {
			f.Sample.Broken = append(f.Sample.Broken, broken...)
			if len(valid) > 0 && k.reconciled == kinds[0].reconciled {
				f.Sample.Taken, f.Config.Samples, subject = valid[0], f.abs(valid[0]), k.crd
			}
		}
		for _, path := range valid {
			if path != f.Sample.Taken && !slices.Contains(f.Sample.Others, path) {
				f.Sample.Others = append(f.Sample.Others, path)
			}
		}
	}
	if len(tested) > 1 && len(f.Config.CRDs) == 0 {
		f.Config.CRDs = []string{subject.Name}
	}
	return nil
}

// validSamples returns the best files, and why the very best is not among them.
// One with no spec, as scaffolding leaves it, comes after those that have one.
func (f *finder) validSamples(k *kind, crds []apiextensionsv1.CustomResourceDefinition) (valid, broken []string) {
	wanted := 1
	if f.survey {
		wanted = maxListed
	}
	var blank []string
	for i, file := range k.files[:min(len(k.files), maxTries)] {
		if len(valid) == wanted {
			break
		}
		samples, err := project.ReadSamples(f.abs(file.path), crds, []apiextensionsv1.CustomResourceDefinition{k.crd})
		if err != nil {
			if i == 0 {
				broken = append(broken, brief(err))
			}
		} else if spec, _ := samples[0].Object["spec"].(map[string]any); len(spec) > 0 {
			valid = append(valid, file.path)
		} else {
			blank = append(blank, file.path)
		}
	}
	valid = append(valid, blank...)
	return valid[:min(len(valid), wanted)], broken
}

// kinds returns the CRDs, those likeliest to have children first.
func (f *finder) kinds(crds []apiextensionsv1.CustomResourceDefinition) (kinds []*kind) {
	byName := map[string]*kind{}
	for _, crd := range crds {
		k := &kind{crd: crd}
		kinds, byName[crd.Spec.Names.Kind] = append(kinds, k), k
	}
	for _, source := range f.sources {
		text := f.text(source)
		for _, match := range reconciledKind.FindAllStringSubmatch(text, -1) {
			if k := byName[match[1]]; k != nil {
				k.reconciled, k.owns = true, k.owns || strings.Contains(text, "Owns(")
			}
		}
	}
	listing := f.text("config/samples/kustomization.yaml")
	for _, path := range f.manifests {
		text := f.text(path)
		if strings.Contains(text, "CustomResourceDefinition") {
			continue
		}
		matches := kindLine.FindAllStringSubmatch(text, -1)
		for _, match := range matches {
			k := byName[match[1]]
			if k == nil || len(k.files) > 0 && k.files[len(k.files)-1].path == path {
				continue
			}
			version, _ := apiextensionshelpers.GetCRDStorageVersion(&k.crd)
			name, scaffolded := strings.CutPrefix(path, "config/samples/")
			k.files = append(k.files, sampleFile{
				path: path, objects: len(matches), scaffolded: scaffolded, listed: scaffolded && strings.Contains(listing, name),
				// Another version may need a conversion webhook that the manifests leave off.
				stored: regexp.MustCompile(regexp.QuoteMeta(k.crd.Spec.Group+"/"+version) + `\b`).MatchString(text),
			})
		}
	}
	for _, k := range kinds {
		slices.SortStableFunc(k.files, func(a, b sampleFile) int {
			return cmp.Or(prefer(a.stored, b.stored), prefer(a.scaffolded, b.scaffolded), prefer(a.listed, b.listed),
				prefer(!testOrToolPath.MatchString(a.path), !testOrToolPath.MatchString(b.path)), cmp.Compare(a.objects, b.objects))
		})
	}
	slices.SortStableFunc(kinds, func(a, b *kind) int {
		return cmp.Or(prefer(a.reconciled, b.reconciled), prefer(a.owns, b.owns), cmp.Compare(len(b.files), len(a.files)))
	})
	return kinds
}
