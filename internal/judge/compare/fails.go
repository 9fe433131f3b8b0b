package compare

// Fails reports whether a comparison should stop a pipeline. If strict, so does any slowdown that was not ruled out.
func (c *Comparison) Fails(strict bool) bool {
	return c.Verdict == Regression || strict && (c.Verdict == Inconclusive || !c.SlowdownRuledOut)
}
