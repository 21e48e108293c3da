//go:build !linux

package testenv

func scheduleAsBatch() {}

func lowerPriority() {}
