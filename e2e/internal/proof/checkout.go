package proof

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A Checkout is a temporary copy of a project, before or after its fix.
type Checkout struct {
	Dir    string
	tool   ctrlvet
	access cluster.Access
}

func (b *bench) checkOut(t *testing.T, folder string) *Checkout {
	c := &Checkout{Dir: copyModule(t, "api"), tool: b.tool, access: b.access}
	c.overwrite(t, folder)
	return c
}

func (c *Checkout) overwrite(t *testing.T, folder string) {
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return os.RemoveAll(filepath.Join(c.Dir, name))
		}
		return err
	}))
	must(t, os.CopyFS(c.Dir, os.DirFS(folder)))
}

// Ctrlvet runs the command in the project, and returns what it prints. It must exit with 0.
func (c *Checkout) Ctrlvet(t testing.TB, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), string(c.tool), args...)
	cmd.Dir = c.Dir
	return output(t, cmd)
}

// Build builds a main package of the project, such as ".", and returns the path of the binary.
func (c *Checkout) Build(t testing.TB, pkg string) string {
	binary := filepath.Join(t.TempDir(), "binary")
	output(t, exec.CommandContext(t.Context(), "go", "-C", c.Dir, "build", "-ldflags=-s", "-o", binary, pkg))
	return binary
}

// Command returns the command that runs a binary against the control plane, and ends with the test.
// It acts as the administrator, or else with the given token of a service account.
func (c *Checkout) Command(t testing.TB, token, binary string, args ...string) *exec.Cmd {
	user := &clientcmdapi.AuthInfo{Token: token}
	if token == "" {
		user.ClientCertificateData, user.ClientKeyData = c.access.Cert, c.access.Key
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proof": {Server: c.access.Host, CertificateAuthorityData: c.access.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proof": user},
		Contexts:       map[string]*clientcmdapi.Context{"proof": {Cluster: "proof", AuthInfo: "proof"}},
		CurrentContext: "proof",
	}, kubeconfig))
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	return cmd
}
