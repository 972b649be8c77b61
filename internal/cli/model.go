package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/format/plain"
)

func modelCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "Manage the optional model that matches by meaning",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(modelPullCommand(a), modelEmbedCommand(a), modelRemoveCommand(a))
	return []*cobra.Command{cmd}
}

func modelPullCommand(a *app) *cobra.Command {
	var prefixes embedding.Prefixes
	cmd := &cobra.Command{
		Use:   "pull [NAME or FOLDER]",
		Short: "Install an embedding model from Hugging Face or a folder",
		Long: "Download a BERT or XLM-R encoder, check it, and embed the catalog with it. Search and routing then\n" +
			"match by meaning and across languages as well as by words, offline. HF_ENDPOINT names a mirror.\n\n" +
			"The default is " + embedding.Default + ", a download of 223 MB.",
		Example: "  skillgate model pull\n  skillgate model pull sentence-transformers/all-MiniLM-L6-v2\n  skillgate model pull ./downloaded-model",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			source := embedding.Default
			if len(args) > 0 {
				source = args[0]
			}
			var options embedding.PullOptions
			if cmd.Flags().Changed("query-prefix") || cmd.Flags().Changed("entry-prefix") {
				options.Prefixes = &prefixes
			}
			return a.pullModel(ctx, source, options)
		},
	}
	cmd.Flags().StringVar(&prefixes.Query, "query-prefix", "", "put this `text` before each query, if the model's files do not say so")
	cmd.Flags().StringVar(&prefixes.Entry, "entry-prefix", "", "put this `text` before each entry, likewise")
	return cmd
}

func (a *app) pullModel(ctx context.Context, source string, options embedding.PullOptions) error {
	steps := stepBars{app: a}
	options.Progress = steps.beginBytes
	err := embedding.Pull(ctx, config.ModelDir(), source, options)
	steps.end()
	if err != nil {
		return fmt.Errorf("pull %s: %w", source, err)
	}
	model, err := openModel()
	if err != nil {
		return err
	}
	vectors.Forget(live.VectorDir(), model.Digest())
	if !a.json {
		a.notef("Installed %s (%.0f MB) in %s.", model.ID(), float64(model.Size())/1e6, config.ModelDir())
	}
	if err := a.embedCatalog(ctx, model); err != nil {
		a.notef("skillgate: the catalog is left to be embedded in the background: %v", err)
	}
	if a.json {
		return a.printJSON(map[string]any{"model": model.ID(), "path": config.ModelDir(), "bytes": model.Size()})
	}
	return nil
}

func openModel() (*embedding.Model, error) {
	model, err := embedding.Open(config.ModelDir())
	if err != nil {
		return nil, fmt.Errorf("%w; run `skillgate model pull` again", err)
	}
	if model == nil {
		return nil, errors.New("no model is installed; run `skillgate model pull`")
	}
	return model, nil
}

func modelRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove",
		Short: "Delete the model, and rank by words alone",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := embedding.Remove(cmd.Context(), config.ModelDir())
			if err != nil {
				return err
			}
			vectors.Forget(live.VectorDir(), "")
			switch {
			case a.json:
				return a.printJSON(map[string]any{"removed": removed})
			case removed:
				a.notef("Removed the model. Ranking is by words alone.")
			default:
				a.notef("No model is installed.")
			}
			return nil
		},
	}
}

// stepBars shows each step of a pull on stderr: as a bar on a terminal, and elsewhere as a line.
type stepBars struct {
	app *app
	bar *progressbar.ProgressBar
}

func (s *stepBars) beginBytes(step string, total int64) (advance func(bytes int)) {
	return s.begin(step, total, fmt.Sprintf("%.1f MB", float64(total)/1e6), progressbar.OptionShowBytes(true))
}

func (s *stepBars) beginEmbedding(total int) (advance func(made int)) {
	return s.begin("embedding", int64(total), plain.Count(total, "text"))
}

func (s *stepBars) begin(step string, total int64, amount string, options ...progressbar.Option) (advance func(done int)) {
	s.end()
	if !isTerminal(s.app.stderr) {
		s.app.notef("%s: %s", step, amount)
		return func(int) {}
	}
	bar := progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(s.app.stderr),
		progressbar.OptionSetDescription(fmt.Sprintf("%-17s", step)),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(15),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
	)...)
	s.bar = bar
	return func(done int) { _ = bar.Add(done) }
}

// end leaves the last bar on the screen, as far as it got.
func (s *stepBars) end() {
	if s.bar != nil {
		s.app.say("")
		s.bar = nil
	}
}
