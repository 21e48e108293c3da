package child

// Remembered counts the entries in the Syncer's memory.
func (s *Syncer) Remembered() int {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	return len(s.memory.notes) + len(s.memory.blocked)
}
