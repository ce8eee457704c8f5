- id: kicdump
  name: kicdump
  description: Fail a commit that makes Kong reject its config, or Kong Ingress Controller drop a part of it
  language: golang
  entry: kicdump check --staged --last-good git:HEAD
  args: [--file, .]
  pass_filenames: false
  # pre-commit leaves deleted files out of its list, and a commit that only deletes a plugin must be checked too.
  always_run: true
