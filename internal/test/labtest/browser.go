package labtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// panel is the open notebook, in JavaScript.
const panel = "window.jupyterapp?.shell.currentWidget"

func (l *Lab) startBrowser(program string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.WindowSize(1280, 1000), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 { // Chromium refuses to start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	browser, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(browser)
	l.t.Cleanup(func() {
		closeTab()
		stopBrowser()
	})
	l.tab = tab
	// JupyterLab's commands act on what has the focus, which a headless page lacks.
	_, err := chromedp.Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	l.check(err)
}

// Do runs any of chromedp's actions in the tab.
func Do[T any](l *Lab, action chromedp.Action[T]) T {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.tab, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	l.check(err)
	return value
}

// Eval returns the value of a JavaScript expression, or of the promise that it is.
func Eval[T any](l *Lab, script string) T {
	l.t.Helper()
	return Do(l, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// WaitFor waits until a JavaScript expression is truthy.
func (l *Lab) WaitFor(condition string) {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.tab, patience)
	defer cancel()
	for {
		// An error may only mean that the page is still loading.
		met, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if met {
			return
		}
		if ctx.Err() != nil {
			l.t.Fatalf("waited in vain for %s (%v). The page shows:\n%.3000s", condition, err, Eval[string](l, "document.body.innerText"))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// WaitForText waits until a cell's outputs show this text.
func (l *Lab) WaitForText(text string) {
	l.t.Helper()
	l.WaitFor(fmt.Sprintf("[...document.querySelectorAll('.jp-Cell-outputArea')].some(e => e.innerText.includes(%s))", quote(text)))
}

// Visit loads any page, such as a file:// address. Unsaved changes are dropped.
func (l *Lab) Visit(address string) {
	l.t.Helper()
	Eval[chromedp.Void](l, "(p => { if (p?.context) p.context.model.dirty = false })("+panel+")")
	Do(l, chromedp.Navigate(address))
}

// Open loads JupyterLab anew with a notebook of [Lab.Dir], and waits for its kernel. A
// notebook that was opened before keeps its kernel, as in a page reload.
func (l *Lab) Open(name string) {
	l.t.Helper()
	l.Visit(l.address(name))
	l.awaitKernel(name)
}

// OpenTab opens a notebook in a tab of JupyterLab, which hides the one that was open.
func (l *Lab) OpenTab(name string) {
	l.t.Helper()
	Eval[chromedp.Void](l, fmt.Sprintf("window.jupyterapp.commands.execute('docmanager:open', {path: %s}).then(() => {})", quote(name)))
	l.awaitKernel(name)
}

func (l *Lab) awaitKernel(name string) {
	l.t.Helper()
	l.WaitFor(fmt.Sprintf(`(p => p?.context?.path == %s && p.isRevealed && !document.querySelector('#jupyterlab-splash') &&
		p.sessionContext.session?.kernel?.connectionStatus == 'connected' && p.sessionContext.session.kernel.status == 'idle')(%s)`, quote(name), panel))
}

// Command runs one of JupyterLab's commands, such as "docmanager:save", and waits for its end.
func (l *Lab) Command(id string) {
	l.t.Helper()
	Eval[chromedp.Void](l, fmt.Sprintf("window.jupyterapp.commands.execute(%s).then(() => {})", quote(id)))
}

// Cell is a code cell as the page shows it.
type Cell struct {
	Count  int    `json:"count"` // the n of In[n], or 0 if it did not run
	Text   string `json:"text"`  // all that is visible in its outputs
	Failed bool   `json:"failed"`
}

// RunAll runs the open notebook from top to bottom, and returns its code cells.
func (l *Lab) RunAll() []Cell {
	l.t.Helper()
	l.Command("notebook:run-all-cells")
	return l.Cells()
}

// Cells returns the code cells of the open notebook.
func (l *Lab) Cells() []Cell {
	l.t.Helper()
	return Eval[[]Cell](l, `new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r))).then(() =>
		`+panel+`.content.widgets.filter(c => c.model.type == 'code').map(c => ({
			count: c.model.executionCount ?? 0,
			text: c.outputArea.node.innerText,
			failed: c.model.outputs.toJSON().some(o => o.output_type == 'error'),
		})))`)
}

// SetTheme switches to "JupyterLab Light" or "JupyterLab Dark".
func (l *Lab) SetTheme(name string) {
	l.t.Helper()
	Eval[chromedp.Void](l, fmt.Sprintf("window.jupyterapp.commands.execute('apputils:change-theme', {theme: %s}).then(() => {})", quote(name)))
	l.WaitFor(fmt.Sprintf("document.body.dataset.jpThemeName == %s && !document.querySelector('#jupyterlab-splash')", quote(name)))
}

// Resize sets the size of the page. A screenshot of an element needs all of it in view.
func (l *Lab) Resize(width, height int) {
	l.t.Helper()
	Do(l, chromedp.EmulateViewport(int64(width), int64(height)))
}

// Click clicks the first element that a CSS selector matches, with the mouse.
func (l *Lab) Click(selector string) {
	l.t.Helper()
	Do(l, chromedp.Click(chromedp.CSS(selector)))
}

// Press sends keys, such as kb.ArrowRight, to the first element that a CSS selector matches.
func (l *Lab) Press(selector, keys string) {
	l.t.Helper()
	Do(l, chromedp.Focus(chromedp.CSS(selector)))
	Do(l, chromedp.KeyEvent(keys))
}

// Screenshot returns a PNG of the first element that a CSS selector matches, or of the
// whole window if the selector is empty.
func (l *Lab) Screenshot(selector string) []byte {
	l.t.Helper()
	if selector == "" {
		return Do(l, chromedp.CaptureScreenshot())
	}
	Do(l, chromedp.ScrollIntoView(chromedp.CSS(selector)))
	return Do(l, chromedp.Screenshot(chromedp.CSS(selector)))
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
