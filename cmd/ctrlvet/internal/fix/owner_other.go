//go:build !unix

package fix

import (
	"io/fs"
	"os"
)

// copyOwner has nothing to do where a new file takes its access rights from its folder.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
