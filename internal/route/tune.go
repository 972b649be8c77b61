package route

// T names a constant that is still being tuned.
func T(_ string, value float64) float64 { return value }
