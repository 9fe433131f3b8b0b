package store

import (
	"io"
	"time"
)

// Saver saves a result again and again as it grows.
type Saver struct {
	folder Folder
	write  func(io.Writer) error
	next   time.Time
}

// NewSaver returns a saver that has write fill the folder's result file.
func NewSaver(folder Folder, write func(io.Writer) error) *Saver {
	return &Saver{folder: folder, write: write}
}

// Save saves now.
func (s *Saver) Save() error { return s.folder.Write(ResultFile, s.write) }

// SaveEvery saves if the last save is an interval old. A large result waits longer, so that saving stays a small cost.
func (s *Saver) SaveEvery(interval time.Duration) error {
	const restsPerSave = 30
	start := time.Now()
	if start.Before(s.next) {
		return nil
	}
	err := s.Save()
	s.next = time.Now().Add(max(interval, restsPerSave*time.Since(start)))
	return err
}
