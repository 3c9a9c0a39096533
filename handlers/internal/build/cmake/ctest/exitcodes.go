package ctest

import (
	"bufio"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// exitCodes returns what the dashboard's results in a folder say, or nothing if CTest wrote none.
func exitCodes(dir string) map[string][]int {
	tags, _ := os.ReadDir(filepath.Join(dir, "Testing"))
	for _, tag := range tags {
		if file, err := os.Open(filepath.Join(dir, "Testing", tag.Name(), "Test.xml")); err == nil {
			defer file.Close()
			return parseExitCodes(bufio.NewReader(file))
		}
	}
	return nil
}

// parseExitCodes reads Test.xml. It returns, by name and in the order in which they
// ended, the codes of the tests that exited and failed.
func parseExitCodes(r io.Reader) map[string][]int {
	codes := map[string][]int{}
	decoder := xml.NewDecoder(r)
	for {
		token, err := decoder.Token()
		if err != nil {
			return codes
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "Test" {
			continue
		}
		var test struct {
			Name         string
			Measurements []struct {
				Name  string `xml:"name,attr"`
				Value string
			} `xml:"Results>NamedMeasurement"`
		}
		if len(start.Attr) == 0 || start.Attr[0].Value != "failed" || decoder.DecodeElement(&test, &start) != nil {
			continue
		}
		// CTest's own two measurements come first, before any that the test printed.
		if m := test.Measurements; len(m) >= 2 && m[0].Value == "Failed" && m[1].Name == "Exit Value" {
			code, _ := strconv.Atoi(m[1].Value)
			codes[test.Name] = append(codes[test.Name], code)
		}
	}
}
