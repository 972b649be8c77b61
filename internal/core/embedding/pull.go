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

// Pull installs in dir the model that source names: a folder, or else
// OWNER/NAME on Hugging Face. If it fails, the installed model stays as it was.
func Pull(ctx context.Context, dir, source string, progress Progress) error {
	info, err := os.Stat(source)
	isFolder := err == nil
	switch {
	case isFolder && !info.IsDir():
		return fmt.Errorf("this is a file: name the folder that holds %s and %s", tokenizerFile, weightsFile)
	case !isFolder && !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`).MatchString(source):
		return errors.New("neither a folder nor a model's OWNER/NAME on Hugging Face")
	}
	unlock, err := store.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	defer sweep(dir)

	name, folder := source, filepath.Join(dir, downloadDir)
	if isFolder {
		folder, err = filepath.Abs(source)
		name = filepath.Base(folder)
	} else if err = os.MkdirAll(folder, 0o700); err == nil {
		err = download(ctx, name, folder, progress)
	}
	if err != nil {
		return err
	}
	model, err := convert(ctx, name, folder, progress)
	if err != nil {
		return err
	}
	return store.WriteFile(filepath.Join(dir, fileName), model, 0o644)
}

// convert returns the model file for the source in a folder.
func convert(ctx context.Context, name, folder string, progress Progress) ([]byte, error) {
	pieces, err := readVocabulary(filepath.Join(folder, tokenizerFile))
	if err != nil {
		return nil, err
	}
	weights, err := os.Open(filepath.Join(folder, weightsFile))
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	info, err := weights.Stat()
	if err != nil {
		return nil, err
	}
	var model []byte
	t, err := openTable(weights, info.Size())
	if err == nil {
		model, err = distill(ctx, name, pieces, t, progress)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", weightsFile, err)
	}
	return model, err
}

// Remove deletes the model in dir, and reports whether there was one.
func Remove(ctx context.Context, dir string) (removed bool, err error) {
	unlock, err := store.Lock(ctx, dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	defer sweep(dir)
	if err = os.Remove(filepath.Join(dir, fileName)); errors.Is(err, fs.ErrNotExist) {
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
