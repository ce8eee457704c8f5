#!/usr/bin/env bash
# Puts kicdump in $RUNNER_TEMP/kicdump for action.yml: "download" takes the release of the Action's commit, if that has
# one, and "build" compiles the Action's source.
set -euo pipefail
into=$RUNNER_TEMP/kicdump

# release prints the tag of the release that the Action's tag, branch or commit leads to.
release() {
	[ -n "$ACTION_REF" ] || return 0 # The Action is in a folder of the user's repository.
	GIT_TERMINAL_PROMPT=0 git ls-remote --heads --tags "$home" | awk -v ref="$ACTION_REF" '
		{ sub(/\^\{\}$/, "", $2); commit[$2] = $1 } # An annotated tag comes again, with its commit.
		END {
			wanted = ref
			if (("refs/heads/" ref) in commit) wanted = commit["refs/heads/" ref]
			if (("refs/tags/" ref) in commit) wanted = commit["refs/tags/" ref]
			for (name in commit)
				if (commit[name] == wanted && name ~ /^refs\/tags\/v[0-9]+\.[0-9]+\.[0-9]+(-rc\.[0-9]+)?$/)
					print substr(name, 11)
		}' | sort | head -n 1
}

download() {
	local tag os arch archive sum home=$GITHUB_SERVER_URL/$ACTION_REPOSITORY
	mkdir -p "$into"
	echo "$into" >>"$GITHUB_PATH"
	case $RUNNER_OS in macOS) os=darwin ;; Windows) os=windows ;; *) os=linux ;; esac
	case $RUNNER_ARCH in X64) arch=amd64 ;; ARM64) arch=arm64 ;; *) arch=$RUNNER_ARCH ;; esac
	tag=$(release) || tag=
	archive=kicdump_${tag}_${os}_$arch.tar.gz
	cd "$into"
	if [ -z "$tag" ] || ! curl --fail --silent --show-error --location --retry 3 --remote-name-all \
		"$home/releases/download/$tag/checksums.txt" "$home/releases/download/$tag/$archive" ||
		[ ! -f checksums.txt ]; then
		echo "There is no release of this commit for this runner, so kicdump is built from source."
		cd "$GITHUB_ACTION_PATH"
		sum=$(find go.* cmd dump filters pipeline redact -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
		echo "source=$sum" >>"$GITHUB_OUTPUT"
		return
	fi
	sum=$({ sha256sum || shasum -a 256; } <"$archive" 2>/dev/null)
	if ! grep -qxF "${sum%% *}  $archive" checksums.txt; then
		echo "::error title=kicdump::$archive does not match the checksum of its release."
		exit 2
	fi
	tar -xzf "$archive"
}

# build uses no setup-go, which would change the Go of later steps. Any Go from 1.21 on fetches the one that it needs.
build() {
	local go
	go=$(command -v go || find "$RUNNER_TOOL_CACHE"/go/*/*/bin/go* -name go -o -name go.exe | tail -n 1) || true
	if [ -z "$go" ]; then
		echo "::error title=kicdump::This commit has no release, and the runner has no Go. Use a release's tag."
		exit 2
	fi
	GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 \
		"$go" build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$into/" ./cmd/kicdump
}

"$1"
