// Package render turns kustomizations and Helm charts into manifests, with
// those tools' own libraries. It runs no plugin and downloads no base or chart.
package render
