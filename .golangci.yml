version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, importas, lll, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    depguard:
      # Imports run one way: cmd → dump → redact, filters → pipeline.
      rules:
        pipeline:
          files: ["**/pipeline/**"]
          deny:
            - {pkg: github.com/kicdump/kicdump/filters, desc: pipeline is the bottom layer}
            - {pkg: github.com/kicdump/kicdump/redact, desc: pipeline is the bottom layer}
            - {pkg: github.com/kicdump/kicdump/dump, desc: pipeline is the bottom layer}
        filters:
          files: ["**/filters/**"]
          deny:
            - {pkg: github.com/kicdump/kicdump/redact, desc: filters and redact meet only in dump}
            - {pkg: github.com/kicdump/kicdump/dump, desc: dump is above filters}
        redact:
          files: ["**/redact/**", "!$test"]
          deny:
            - {pkg: github.com/kicdump/kicdump/filters, desc: filters and redact meet only in dump}
            - {pkg: github.com/kicdump/kicdump/dump, desc: dump is above redact}
        pure:
          files: ["**/filters/internal/**", "!**/ruletest/**", "!$test"]
          deny:
            - {pkg: os, desc: a filter has no disk}
            - {pkg: net/http, desc: a filter has no network}
            - {pkg: log, desc: a filter reports findings}
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
    importas:
      no-unaliased: true
      alias:
        - {pkg: 'k8s.io/api/(apps|batch|coordination|core|discovery|rbac)/v1', alias: '${1}v1'}
        - {pkg: k8s.io/api/networking/v1, alias: netv1}
        - {pkg: k8s.io/apimachinery/pkg/api/errors, alias: apierrors}
        - {pkg: k8s.io/apimachinery/pkg/apis/meta/v1, alias: metav1}
        - {pkg: sigs.k8s.io/gateway-api/apis/v1, alias: gatewayv1}
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      # The defaults, without QF: an embedded field's name and a negated condition often read better as they are.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF*]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kicdump/kicdump]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
