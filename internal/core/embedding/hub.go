package embedding

import (
	"bytes"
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
const Default = "ibm-granite/granite-embedding-107m-multilingual"

const (
	maxListingBytes = 16 << 20
	maxFileBytes    = 8 << 30
	maxSilence      = 5 * time.Minute // a mirror may fetch a whole file before it answers
)

// A repository is one revision of a model on the hub.
type repository struct {
	name, revision string
	files          []hubFile
}

// A hubFile is an entry of a repository's listing. The hub knows a large file
// by its SHA-256, and a small one by its Git object name.
type hubFile struct {
	Path string
	Size int64
	OID  string
	LFS  largeFile
}

type largeFile struct{ OID string }

// defaultRepository is pinned, so that no hub or mirror can change it.
func defaultRepository() *repository {
	return &repository{Default, "d6cffd338414d6a1c1f5decfad5fec62eebc90d5", []hubFile{
		{Path: configFile, Size: 697, LFS: largeFile{"aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf"}},
		{Path: poolingFile, Size: 191, LFS: largeFile{"7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca"}},
		{Path: tokenizerFile, Size: 9081382, LFS: largeFile{"7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"}},
		{Path: weightsFile, Size: 214000232, LFS: largeFile{"ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"}},
	}}
}

// download saves a model's files from the hub into dir, and reads them. The
// weights come last, so that a model that is of no use is refused early.
func download(ctx context.Context, name, dir string, progress Progress) (*source, error) {
	r, err := findRepository(ctx, name)
	if err != nil {
		return nil, err
	}
	if r.file(weightsFile) == nil {
		return nil, fmt.Errorf("the model has no %s", weightsFile)
	}
	for _, path := range []string{configFile, modulesFile, poolingFile, sentenceConfigFile, promptsFile, tokenizerConfigFile, vocabularyFile} {
		if err := r.save(ctx, path, dir, quietly); err != nil {
			return nil, err
		}
	}
	if err := r.save(ctx, tokenizerFile, dir, progress); err != nil {
		return nil, err
	}
	s, err := readSource(name, dir)
	if err != nil {
		return nil, err
	}
	return s, r.save(ctx, weightsFile, dir, progress)
}

func findRepository(ctx context.Context, name string) (*repository, error) {
	if name == Default {
		return defaultRepository(), nil
	}
	var listing bytes.Buffer
	if err := get(ctx, "api/models/"+name+"/tree/main?recursive=true", &listing, maxListingBytes, func(int) {}); err != nil {
		return nil, err
	}
	r := &repository{name: name, revision: "main"}
	if err := json.Unmarshal(listing.Bytes(), &r.files); err != nil {
		return nil, fmt.Errorf("read the hub's list of files: %w", err)
	}
	return r, nil
}

// file returns the repository's file of that path, or nil.
func (r *repository) file(path string) *hubFile {
	if at := slices.IndexFunc(r.files, func(f hubFile) bool { return f.Path == path }); at >= 0 {
		return &r.files[at]
	}
	return nil
}

// save downloads a file into dir, if the repository has it.
func (r *repository) save(ctx context.Context, path, dir string, progress Progress) error {
	f := r.file(path)
	if f == nil {
		return nil
	}
	if f.Size > maxFileBytes {
		return fmt.Errorf("%s is larger than %d GiB", path, maxFileBytes>>30)
	}
	if err := f.save(ctx, r.name+"/resolve/"+r.revision+"/"+path, filepath.Join(dir, path), progress); err != nil {
		return fmt.Errorf("download %s: %w", path, err)
	}
	return nil
}

// save downloads the file and checks its checksum.
func (f hubFile) save(ctx context.Context, hubPath, target string, progress Progress) error {
	want, digest := f.LFS.OID, sha256.New()
	if want == "" {
		want, digest = f.OID, sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", f.Size)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.Create(target)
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
