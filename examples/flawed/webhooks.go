package main

import (
	"context"
	"encoding/json"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func serveWebhooks(server webhook.Server) {
	server.Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(validate)})
	server.Register("/convert", http.HandlerFunc(convert))
}

func validate(_ context.Context, request admission.Request) admission.Response {
	var depot Depot
	if err := json.Unmarshal(request.Object.Raw, &depot); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if depot.Spec.LogLevel == "debug" {
		return admission.Denied("debug logs are not for production")
	}
	return admission.Allowed("")
}

// convert serves versions that differ in nothing but their name.
func convert(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Request struct {
			UID               string           `json:"uid"`
			DesiredAPIVersion string           `json:"desiredAPIVersion"`
			Objects           []map[string]any `json:"objects"`
		} `json:"request"`
	}
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, object := range review.Request.Objects {
		object["apiVersion"] = review.Request.DesiredAPIVersion
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "ConversionReview",
		"response": map[string]any{
			"uid": review.Request.UID, "convertedObjects": review.Request.Objects, "result": map[string]string{"status": "Success"},
		},
	})
}
