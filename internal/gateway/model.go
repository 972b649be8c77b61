package gateway

func (g *Gateway) openModel() {}

// ModelID names the embedding model, or is empty if ranking is by words alone.
func (g *Gateway) ModelID() string { return g.sources.ModelID }
