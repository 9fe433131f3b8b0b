package launch

import "github.com/mpibench/mpibench/internal/launch/child"

func (g *Group) Children() []*child.Process { return g.children }
