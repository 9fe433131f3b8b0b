// Package junit writes test reports in the XML that CI servers read.
package junit

import (
	"encoding/xml"
	"io"
)

// Suite is the cases of one result or comparison.
type Suite struct {
	Name string `xml:"name,attr"`
	Counts
	Cases  []Case `xml:"testcase"`
	Output string `xml:"system-out,omitempty"`
}

// Counts are kept by Add.
type Counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

// Case passes unless it has one of its three reasons. An error means that it could not be decided.
type Case struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Failure *Reason `xml:"failure"`
	Error   *Reason `xml:"error"`
	Skipped *Reason `xml:"skipped"`
	Output  string  `xml:"system-out,omitempty"`
}

// Reason says why a case did not pass, in one line and in full.
type Reason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Add appends a case, and counts it.
func (s *Suite) Add(c Case) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// Write writes one document with all the suites.
func Write(w io.Writer, suites ...Suite) error {
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []Suite  `xml:"testsuite"`
	}{Suites: suites}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}
