// Package kustomize confines the kustomize library: it gives it a disk, and counts what a build would copy.
package kustomize

import (
	"io/fs"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// A Disk holds all the files that kustomize gets. The one that it embeds stays empty, since that refuses common names.
type Disk struct {
	filesys.FileSystem
	files   map[string][]byte
	folders map[string]bool
}

// NewDisk returns an empty one.
func NewDisk() Disk {
	return Disk{filesys.MakeFsInMemory(), map[string][]byte{}, map[string]bool{}}
}

// Put adds a file and its folders.
func (d Disk) Put(name string, data []byte) {
	d.files[name] = data
	for folder := path.Dir(name); !d.folders[folder]; folder = path.Dir(folder) {
		d.folders[folder] = true
	}
}

func cleaned(name string) string { return path.Clean(filepath.ToSlash(name)) }

// ReadFile implements [filesys.FileSystem].
func (d Disk) ReadFile(name string) ([]byte, error) {
	data, exists := d.files[cleaned(name)]
	if !exists {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

// IsDir implements [filesys.FileSystem].
func (d Disk) IsDir(name string) bool { return d.folders[cleaned(name)] }

// Exists implements [filesys.FileSystem].
func (d Disk) Exists(name string) bool {
	_, isFile := d.files[cleaned(name)]
	return isFile || d.IsDir(name)
}

// CleanedAbs implements [filesys.FileSystem].
func (d Disk) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name = cleaned(name); {
	case d.IsDir(name):
		return filesys.ConfirmedDir(filepath.FromSlash(name)), "", nil
	case d.Exists(name):
		return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(name))), path.Base(name), nil
	}
	return "", "", fs.ErrNotExist
}
