package embedding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skillgate/skillgate/internal/platform/store"
)

// downloadDir holds the source's files during a pull.
const downloadDir = "download"

// A Progress is told when a step of a pull begins, and how many bytes the step
// will make. It returns the function to call as they are made.
type Progress func(step string, total int64) (advance func(bytes int))

func quietly(string, int64) func(int) { return func(int) {} }

// PullOptions are the choices of a pull. None is needed.
type PullOptions struct {
	Progress Progress
	Prefixes *Prefixes // in place of those that the model's files name
}

// Pull installs in dir the model that from names: a folder, or else OWNER/NAME
// on Hugging Face. If it fails, the installed model stays as it was.
func Pull(ctx context.Context, dir, from string, options PullOptions) error {
	if options.Progress == nil {
		options.Progress = quietly
	}
	unlock, err := store.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	sweep(dir)
	defer sweep(dir)

	s, err := fetch(ctx, from, filepath.Join(dir, downloadDir), options.Progress)
	if err != nil {
		return err
	}
	if options.Prefixes != nil {
		s.Prefixes = *options.Prefixes
	}
	model, err := convert(ctx, s, options.Progress)
	if err != nil {
		return err
	}
	return store.WriteFile(Path(dir), model, 0o644)
}

func fetch(ctx context.Context, from, downloads string, progress Progress) (*source, error) {
	info, err := os.Stat(from)
	if err != nil {
		if !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`).MatchString(from) {
			return nil, errors.New("neither a folder nor a model's OWNER/NAME on Hugging Face")
		}
		return download(ctx, from, downloads, progress)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("this is a file: name the folder that holds %s and %s", configFile, weightsFile)
	}
	folder, err := filepath.Abs(from)
	if err != nil {
		return nil, err
	}
	return readSource(filepath.Base(folder), folder)
}

// Remove deletes the model in dir, and reports whether there was one.
func Remove(ctx context.Context, dir string) (removed bool, err error) {
	unlock, err := store.Lock(ctx, dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	defer sweep(dir)
	err = os.Remove(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// sweep deletes downloads and half-written models, a killed pull's included.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == downloadDir || strings.HasPrefix(entry.Name(), ".tmp-") {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
