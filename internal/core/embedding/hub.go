package embedding

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Default is the model that is pulled when none is named.
const Default = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

const (
	defaultRevision = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
	tokenizerFile   = "tokenizer.json"
	weightsFile     = "model.safetensors"

	maxListingBytes = 16 << 20
	maxFileBytes    = 8 << 30
	maxSilence      = 5 * time.Minute // a mirror may fetch a whole file before it answers
)

// A hubFile is an entry of a repository's listing. The hub knows a large file
// by its SHA-256, and a small one by its Git object name.
type hubFile struct {
	Path string
	Size int64
	OID  string
	LFS  largeFile
}

type largeFile struct{ OID string }

// download saves a model's two files from the hub into dir.
func download(ctx context.Context, name, dir string, progress Progress) error {
	revision, files, err := listing(ctx, name)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := f.save(ctx, name+"/resolve/"+revision+"/"+f.Path, dir, progress); err != nil {
			return fmt.Errorf("download %s: %w", f.Path, err)
		}
	}
	return nil
}

// listing returns the files to download. The default's are pinned, so no hub or mirror can change them.
func listing(ctx context.Context, name string) (revision string, files []hubFile, err error) {
	if name == Default {
		return defaultRevision, []hubFile{
			{Path: tokenizerFile, Size: 9081518, LFS: largeFile{"2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"}},
			{Path: weightsFile, Size: 470641600, LFS: largeFile{"eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"}},
		}, nil
	}
	var body strings.Builder
	if err := get(ctx, "api/models/"+name+"/tree/main", &body, maxListingBytes, func(int) {}); err != nil {
		return "", nil, err
	}
	var all []hubFile
	if err := json.Unmarshal([]byte(body.String()), &all); err != nil {
		return "", nil, fmt.Errorf("read the hub's list of files: %w", err)
	}
	for _, path := range []string{tokenizerFile, weightsFile} {
		at := slices.IndexFunc(all, func(f hubFile) bool { return f.Path == path })
		if at < 0 {
			return "", nil, fmt.Errorf("the model has no %s", path)
		}
		if all[at].Size > maxFileBytes {
			return "", nil, fmt.Errorf("%s is larger than %d GiB", path, maxFileBytes>>30)
		}
		files = append(files, all[at])
	}
	return "main", files, nil
}

// save downloads the file into dir and checks its checksum.
func (f hubFile) save(ctx context.Context, hubPath, dir string, progress Progress) error {
	want, digest := f.LFS.OID, sha256.New()
	if want == "" {
		want, digest = f.OID, sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", f.Size)
	}
	file, err := os.Create(filepath.Join(dir, f.Path))
	if err != nil {
		return err
	}
	err = get(ctx, hubPath, io.MultiWriter(file, digest), f.Size, progress(f.Path, f.Size))
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != want {
		return fmt.Errorf("the checksum is %s, and should be %s", got, want)
	}
	return nil
}

// get copies at most limit bytes from a path on the hub to w.
func get(ctx context.Context, path string, w io.Writer, limit int64, advance func(bytes int)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("the hub sent nothing for %v", maxSilence)) })
	defer silence.Stop()

	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"/"+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return fmt.Errorf("no such folder, and no such public model on %s (%s)", request.URL.Host, response.Status)
	default:
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	arrived := counter(func(bytes int) {
		silence.Reset(maxSilence)
		advance(bytes)
	})
	_, err = io.Copy(io.MultiWriter(w, arrived), io.LimitReader(response.Body, limit))
	return cmp.Or(context.Cause(ctx), err)
}

// A counter is told the length of each write.
type counter func(bytes int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
