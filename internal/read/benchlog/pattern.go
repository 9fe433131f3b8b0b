package benchlog

import (
	"regexp"
	"sync"
)

// pattern is compiled when it is first used. Every process of a job runs this package's initialisation,
// and few of them import anything.
type pattern func() *regexp.Regexp

func lazy(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
