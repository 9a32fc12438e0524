version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      rules:
        api-is-a-leaf:
          files: ["**/api/*.go", "!$test"]
          deny:
            - pkg: github.com/petri-run/petri
              desc: api imports nothing of Petri's
        executor-has-no-database:
          files: ["**/executor/**", "**/runtimes/**", "**/api/**", "!$test"]
          deny:
            - pkg: github.com/petri-run/petri/store
              desc: executors never reach the database
            - pkg: github.com/petri-run/petri/dispatcher
              desc: the dispatcher links the store
            - pkg: github.com/jackc/pgx
              desc: executors never reach the database
        dispatcher-runs-no-tenant-code:
          files: ["**/dispatcher/**", "**/store/**", "**/api/**", "!$test"]
          deny:
            - pkg: github.com/petri-run/petri/runtimes
              desc: the dispatcher never parses or runs tenant code
            - pkg: github.com/petri-run/petri/executor
              desc: the dispatcher never parses or runs tenant code
            - pkg: github.com/tetratelabs/wazero
              desc: the dispatcher never parses or runs tenant code
            - pkg: github.com/evanw/esbuild
              desc: the dispatcher never parses or runs tenant code

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/petri-run/petri]
