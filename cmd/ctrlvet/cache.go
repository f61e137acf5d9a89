package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

// openCache returns nil if the cache is off.
func openCache(opts *options) (*cache.Store, error) {
	if !opts.cache {
		return nil, nil
	}
	store, err := cache.Open()
	store.Trim(time.Now())
	return store, err
}

// clearCache is "ctrlvet clean".
func clearCache(args []string) error {
	if len(args) > 0 {
		return errors.New("clean takes no arguments")
	}
	dir, err := cache.Dir()
	if dir == "" {
		return err
	}
	if err := cache.Clear(dir); err != nil {
		return fmt.Errorf("cannot empty the cache: %w", err)
	}
	return nil
}
