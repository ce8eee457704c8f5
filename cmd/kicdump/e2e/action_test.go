package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"
)

// An action is action.yml.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

type step struct {
	ID    string            `json:"id,omitempty"`
	If    string            `json:"if,omitempty"`
	Uses  string            `json:"uses,omitempty"`
	With  map[string]any    `json:"with,omitempty"`
	Shell string            `json:"shell,omitempty"`
	Run   string            `json:"run,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
}

func readAction(t *testing.T) (a action) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, project+"/action.yml")), &a); err != nil {
		t.Fatal(err)
	}
	return a
}

// TestActionLints gives actionlint the manual's workflow and, since it reads no steps of an Action, those as another.
func TestActionLints(t *testing.T) {
	r, a := newRepository(t), readAction(t)
	r.write("action/action.yml", readFile(t, project+"/action.yml"))
	r.write(".github/workflows/kong.yml",
		strings.Replace(shownInManual(t, "name: Kong"), "kicdump/kicdump@main", "./action", 1))

	var inputs []string
	for name := range a.Inputs {
		inputs = append(inputs, name+": {type: string}")
	}
	steps, _ := json.Marshal(a.Runs.Steps)
	r.write(".github/workflows/steps.yml", fmt.Sprintf(
		"on: {workflow_call: {inputs: {%s}}}\njobs: {steps: {runs-on: ubuntu-latest, steps: %s}}\n",
		strings.Join(inputs, ", "), steps))

	r.run("actionlint").ok(t)
	run(t, command("shellcheck", project+"/action.sh", project+"/action-install.sh")).ok(t)
}

func TestAction(t *testing.T) {
	r, hub := newRepository(t), newGitHub(t)
	r.write(".kicdump.yaml", shownInManual(t, "settings:"))
	r.commit().ok(t)
	r.deleteAuthPlugin()
	r.commit().ok(t)
	job := newRunner(t, r, hub)

	failed := job.check(nil)
	wantOutput(t, failed, 1, "::error file=shop.yaml,line=12,title=dropped[plugin-missing] Ingress/shop/cart::")
	comment := hub.ours(t)
	for _, line := range regexp.MustCompile("(?m)^> ([^`].*)$").FindAllStringSubmatch(readFile(t, manual), -1) {
		if !strings.Contains(comment, line[1]) {
			t.Errorf("the manual shows %q, but the comment is\n%s", line[1], comment)
		}
	}
	if summary := readFile(t, job.summary); !strings.HasSuffix(comment, summary) || summary == "" {
		t.Errorf("the summary is not the comment:\n%s", summary)
	}

	// A stranger copies the comment. The next push undoes the change, and the old fault does not fail it.
	hub.add("User", comment)
	r.git("revert", "--no-edit", "HEAD")
	wantOutput(t, job.check(nil), 0, "::notice title=kicdump::")
	if comment := hub.ours(t); !strings.Contains(comment, "2 findings fixed") {
		t.Errorf("the comment was not updated:\n%s", comment)
	}

	// A run that breaks leaves no stale pass.
	r.write(".kicdump.yaml", "upload: https://example.com\n")
	wantOutput(t, job.check(nil), 2, "The check could not run")
	if comment := hub.ours(t); !strings.Contains(comment, "could not run") {
		t.Errorf("the comment was not updated:\n%s", comment)
	}
	r.git("checkout", ".")

	wantOutput(t, job.check(map[string]string{"inputs.base": "HEAD~9"}), 2, "fetch-depth")
	wantOutput(t, job.check(map[string]string{"GITHUB_SHA": "another"}), 2, "not the pull request's merge commit")
	wantOutput(t, job.check(map[string]string{"github.token": "from-a-fork"}), 0, "No comment was written")
	wantOutput(t, job.check(map[string]string{
		"inputs.path":    "shop.yaml\nnew-consumer.yaml\n",
		"inputs.args":    "--ingress-class\n other",
		"inputs.comment": "false",
	}), 0, "Checked 0 routes")
	hub.ours(t)
}

// A runner does with the steps of the Action what GitHub's does, but for those that use other Actions.
type runner struct {
	*repository
	action        action
	hub           *gitHub
	temp, summary string
}

// newRunner has run all steps but the last.
func newRunner(t *testing.T, r *repository, hub *gitHub) runner {
	t.Helper()
	job := idleRunner(t, r, hub)
	steps := job.action.Runs.Steps
	for _, step := range steps[:len(steps)-1] {
		if step.Run != "" && (step.If == "" || job.builds()) {
			job.step(step, nil).ok(t)
		}
	}
	return job
}

func idleRunner(t *testing.T, r *repository, hub *gitHub) runner {
	t.Helper()
	temp := t.TempDir()
	return runner{r, readAction(t), hub, temp, filepath.Join(temp, "summary")}
}

// builds reports whether the first step has asked for a build from source.
func (r runner) builds() bool {
	outputs, _ := os.ReadFile(filepath.Join(r.temp, "output"))
	return strings.Contains(string(outputs), "source=")
}

func (r runner) check(changed map[string]string) result {
	return r.step(r.action.Runs.Steps[len(r.action.Runs.Steps)-1], changed)
}

// step takes values for expressions, and for variables of the runner, in place of the usual ones.
func (r runner) step(s step, changed map[string]string) result {
	root, _ := filepath.Abs(project)
	added, _ := os.ReadFile(filepath.Join(r.temp, "path"))
	values := map[string]string{
		"github.action_path": root, "github.token": writersToken, "github.event.pull_request.number": "7",
		"GITHUB_ACTION_PATH": root, "GITHUB_API_URL": r.hub.URL, "GITHUB_REPOSITORY": "shop/deploy",
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": r.git("rev-parse", "HEAD"),
		"GITHUB_OUTPUT": filepath.Join(r.temp, "output"), "GITHUB_PATH": filepath.Join(r.temp, "path"),
		"GITHUB_STEP_SUMMARY": r.summary, "RUNNER_TEMP": r.temp, "CI": "true", "DO_NOT_TRACK": "1",
		"github.action_repository": "makers/kicdump", "GITHUB_SERVER_URL": r.hub.URL,
		"RUNNER_OS": "Linux", "RUNNER_ARCH": map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
		"PATH": strings.ReplaceAll(string(added), "\n", ":") + os.Getenv("PATH"),
	}
	for name, input := range r.action.Inputs {
		values["inputs."+name] = input.Default
	}
	maps.Copy(values, changed)

	cmd := r.command("bash", "-eo", "pipefail", "-c", s.Run)
	for name, value := range values {
		if name == strings.ToUpper(name) {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+substituted(value, values))
	}
	return run(r.t, cmd)
}

func substituted(text string, values map[string]string) string {
	name, isExpression := strings.CutPrefix(strings.TrimSuffix(text, " }}"), "${{ ")
	if isExpression {
		return substituted(values[name], values)
	}
	return text
}

const writersToken = "made-up-token"

// A gitHub serves the comments of one pull request, one to a page.
type gitHub struct {
	*httptest.Server
	mux      *http.ServeMux
	mu       sync.Mutex
	comments []*issueComment
}

type issueComment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Type string `json:"type"`
	} `json:"user"`
}

func newGitHub(t *testing.T) *gitHub {
	hub, mux := &gitHub{}, http.NewServeMux()
	hub.add("User", "Looks good.")
	mux.HandleFunc("GET /repos/shop/deploy/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		all := hub.all()
		if page < len(all) {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, hub.URL, r.URL.Path, page+1))
		}
		newest := all[len(all)-page:][:1] // First, so that a copy is met before ours.
		if err := json.NewEncoder(w).Encode(newest); err != nil {
			t.Error(err)
		}
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		var sent issueComment
		isWriter := strings.HasSuffix(r.Header.Get("Authorization"), writersToken)
		if !isWriter || json.NewDecoder(r.Body).Decode(&sent) != nil {
			http.Error(w, "Resource not accessible by integration", http.StatusForbidden)
			return
		}
		if r.Method == http.MethodPost {
			hub.add("Bot", sent.Body)
		} else {
			hub.edit(r.PathValue("id"), sent.Body)
		}
	}
	mux.HandleFunc("POST /repos/shop/deploy/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/shop/deploy/issues/comments/{id}", write)
	hub.Server, hub.mux = httptest.NewServer(mux), mux
	t.Cleanup(hub.Close)
	return hub
}

func (g *gitHub) add(author, body string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	comment := &issueComment{ID: 4_000_000_000 + len(g.comments), Body: body}
	comment.User.Type = author
	g.comments = append(g.comments, comment)
}

func (g *gitHub) edit(id, body string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, comment := range g.comments {
		if fmt.Sprint(comment.ID) == id {
			comment.Body = body
		}
	}
}

func (g *gitHub) all() (comments []issueComment) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, comment := range g.comments {
		comments = append(comments, *comment)
	}
	return comments
}

// ours returns the Action's comment, of which there must be one.
func (g *gitHub) ours(t *testing.T) string {
	t.Helper()
	var bodies []string
	for _, comment := range g.all() {
		if comment.User.Type == "Bot" {
			bodies = append(bodies, comment.Body)
		}
	}
	if len(bodies) != 1 {
		t.Fatalf("the Action has %d comments: %q", len(bodies), bodies)
	}
	return bodies[0]
}
