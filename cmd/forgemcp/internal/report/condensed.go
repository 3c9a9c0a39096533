package report

import "forgemcp.example/forgemcp/handlers/condense"

// Condensed prints the causes in a command's output, and the lines that they do not account for.
func (p *Printer) Condensed(r condense.Report) {
	p.Diagnostics(r.Diagnostics)
	p.Failures(r.Failures)
	p.Findings(r.Findings)
	p.Text(r.Output)
}

// CondensedCounts returns the details of a command's verdict.
func CondensedCounts(r condense.Report) []string {
	counts := []string{
		Count(r.ErrorCount, "error"), Count(r.WarningCount, "warning"), Count(len(r.Findings), "sanitizer finding"),
	}
	if r.Summary != nil {
		counts = append(counts, TestCounts(*r.Summary)...)
	}
	return counts
}
