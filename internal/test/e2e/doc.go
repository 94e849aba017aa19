// Package e2e holds the tests that use Warpbook whole, as its users do.
//
// TestCases and TestLessons need nothing but the test binary, which is its own worker
// and has the cases and lessons in it. To run them on a machine with a card and no Go:
//
//	go test -c -ldflags='-s -w' ./internal/test/e2e
//	WARPBOOK_DEVICE=cuda ./e2e.test -test.run 'TestCases|TestLessons'
//
// A file in testdata/cases is a list of cases. Each starts with "== name" and gets a
// new Jupyter kernel. Its sections are:
//
//	-- cell               source that must succeed
//	-- cell fails: a | b  source that must fail, with a and b in the error
//	-- cell shows: a | b  source that must show HTML whose plain text holds a and b
//	-- stdout             what all the cells print
//	-- stdout unordered   the same, in any order of lines
//
// Letter case and the commas in large numbers do not count in a and b.
package e2e
