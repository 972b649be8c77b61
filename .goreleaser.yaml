version: 2
project_name: skillgate

before:
  hooks:
    - sh -c 'mkdir -p .cache/completions && for shell in bash zsh fish powershell; do go run ./cmd/skillgate completion $shell > .cache/completions/skillgate.$shell; done'

builds:
  - main: ./cmd/skillgate
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/skillgate/skillgate/internal/platform/version.release={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs/*.md
      - src: .cache/completions/*
        dst: completions
        strip_parent: true

changelog:
  disable: true
