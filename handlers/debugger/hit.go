package debugger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
)

// judgeHit applies conditions, hit counts and log messages. The cause has no
// reason if the program is to go on.
func (s *session) judgeHit(e dap.Event) (c cause) {
	var known []*breakpoint
	for _, id := range e.HitBreakpointIDs {
		if bp := s.breakpoints.find(id); bp != nil && !slices.Contains(known, bp) {
			c, known = cmp.Or(c, s.judge(bp, id, e.ThreadID)), append(known, bp)
		}
	}
	if known == nil {
		return cause{reason: "breakpoint"}
	}
	return c
}

func (s *session) judge(bp *breakpoint, id int, thread int64) cause {
	if bp.byEnding {
		if top, _ := s.topFrame(thread); bp.isElsewhere(top.Source.Path) {
			return cause{}
		}
	}
	bp.hit = true
	switch bp.kind {
	case "entry", "throw":
		return cause{reason: bp.kind}
	}
	if bp.condition != nil {
		met, err := s.meets(bp, id, thread)
		if err != nil {
			return cause{reason: "breakpoint", description: s.fs.Scrub(fmt.Sprintf("the condition %s could not be evaluated: %.300v", bp.Condition, err))}
		}
		if met {
			bp.met++
		}
		if !met || bp.met < bp.HitCount {
			return cause{}
		}
	}
	if bp.message != nil {
		s.terminal.drain()
		s.log.write([]byte(s.fill(bp.message, thread)))
		return cause{}
	}
	return cause{reason: "breakpoint"}
}

func (s *session) meets(bp *breakpoint, id int, thread int64) (bool, error) {
	frame, err := s.topFrame(thread)
	if err != nil {
		return false, err
	}
	// A hit that we judge costs milliseconds, so the adapter gets a condition
	// once its types are seen to be built in. A template may have others next time.
	const tries = 5
	if e := bp.condition.parsed; e != nil && bp.judged < tries && !isTemplate(frame) {
		if bp.judged++; e.BuiltIn(reader{s: s, frame: frame.ID}) && s.dialect.setCondition(s, id, e.String()) == nil {
			bp.judged = tries
		}
	}
	v, err := s.evaluate(frame.ID, bp.condition)
	if err != nil {
		return false, err
	}
	return v.Truth()
}

// A message is a log message: texts, with an expression between each two.
type message struct {
	texts       []string
	expressions []*expression
}

func compileMessage(text string, allowCalls bool) (*message, error) {
	parts, err := expr.SplitMessage(text)
	if err != nil {
		return nil, invalid("log_message: %v", err).WithHint("write {{ for a brace")
	}
	m := &message{texts: parts[:1:1]}
	for i := 1; i < len(parts); i += 2 {
		e, err := compile(parts[i], allowCalls)
		if err != nil {
			return nil, err
		}
		m.expressions, m.texts = append(m.expressions, e), append(m.texts, parts[i+1])
	}
	return m, nil
}

func (s *session) fill(m *message, thread int64) string {
	line := m.texts[0]
	var frame dap.Frame
	for i, e := range m.expressions {
		if i == 0 || m.expressions[i-1].parsed == nil { // a call renumbers GDB's frames
			frame, _ = s.topFrame(thread) // without one, evaluating fails
		}
		if v, err := s.show(frame, e); err != nil {
			line += fmt.Sprintf("<%.200v>", err)
		} else {
			line += s.preview(v, limit.DebugPreviewDepth)
		}
		line += m.texts[i+1]
	}
	return strings.TrimSuffix(line, "\n") + "\n"
}

// explainAbort adds what the C and C++ libraries print just before they abort.
func (s *session) explainAbort(c cause) cause {
	s.terminal.drain()
	if message := testrun.AbortMessage(s.log.lastLines(20)); strings.HasPrefix(message, "uncaught") {
		c.reason, c.description = "exception", message
	} else if message != "" {
		c.description = message
	}
	return c
}
