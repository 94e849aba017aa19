"""jupyter_kernel_test, and what it leaves out, through the real jupyter_client."""
import unittest

import jupyter_kernel_test
from jupyter_client.manager import start_new_kernel


class Conformance(jupyter_kernel_test.KernelTests):
    # The one sample left unset is the pager's: Go has no `name?` syntax.
    kernel_name = "warpbook"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "careful")'
    code_generate_error = 'panic("oops")'
    code_execute_result = [{"code": "6 * 7", "result": "42"}, {"code": "[]int{1, 2}", "result": "[1 2]"}]
    code_display_data = [{"code": 'for range 1 { display.HTML("<b>bold</b>") }', "mime": "text/html"}]
    code_clear_output = "display.Clear()"
    code_inspect_sample = "gpu.Launch"
    code_history_pattern = "6 ? *"
    supported_history_operations = ("tail", "range", "search")
    completion_samples = [{"text": "gpu.Laun", "matches": {"Launch"}}]
    complete_code_samples = ["1", "x := 1", "func f() {\n}"]
    incomplete_code_samples = ["for {", "f(1,", "s := `a"]
    invalid_code_samples = ["x := := 1", ")"]


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "warpbook"
    support_iopub_welcome = True


class Client(unittest.TestCase):
    def setUp(self):
        self.manager, self.client = start_new_kernel(kernel_name="warpbook")
        self.addCleanup(self.manager.shutdown_kernel)
        self.addCleanup(self.client.stop_channels)

    def run_cell(self, code, on_text=None, **options):
        """Return the reply's content, and the plain text of all outputs."""
        texts = []

        def collect(message):
            content = message["content"]
            if text := content.get("text") or content.get("data", {}).get("text/plain"):
                texts.append(text)
                if on_text:
                    on_text()

        reply = self.client.execute_interactive(code, timeout=60, output_hook=collect, **options)
        return reply["content"], "".join(texts)

    def test_launch_is_drawn(self):
        _, text = self.run_cell(
            "out := make([]int32, 2000)\n"
            "run := gpu.Launch(8, 256, func(t gpu.Thread) { if i := t.Global().X; i < len(out) { out[i] = 1 } })\n"
            "display.Owners(run, out, 1337)"
        )
        self.assertIn("block 5, thread 57", text)

    def test_interrupt_by_message_and_by_signal(self):
        self.run_cell("kept := 42")
        for mode in "message", "signal":
            self.manager.kernel_spec.interrupt_mode = mode
            reply, _ = self.run_cell('fmt.Println("started")\nfor {}', on_text=self.manager.interrupt_kernel)
            self.assertEqual(reply["ename"], "Interrupted")
            self.assertEqual(self.run_cell("kept")[1], "42")

    def test_input(self):
        _, text = self.run_cell(
            "in := bufio.NewScanner(os.Stdin)\nin.Scan()\nfmt.Print(strings.ToUpper(in.Text()))",
            allow_stdin=True,
            stdin_hook=lambda _: self.client.input("two words"),
        )
        self.assertEqual(text, "TWO WORDS")

    def test_error_aborts_the_cells_behind_it(self):
        for code in 'time.Sleep(time.Second)\npanic("oops")', "1", "2":
            self.client.execute(code)
        replies = [self.client.get_shell_msg(timeout=60) for _ in range(3)]
        while replies[0]["msg_type"] == "kernel_info_reply":  # from waiting for the start
            replies = [*replies[1:], self.client.get_shell_msg(timeout=60)]
        self.assertEqual([r["content"]["status"] for r in replies], ["error", "aborted", "aborted"])

    def test_restart_forgets_variables_and_count(self):
        self.run_cell("gone := 1")
        self.manager.restart_kernel()
        self.client.wait_for_ready(timeout=60)
        reply, _ = self.run_cell("gone")
        self.assertEqual((reply["status"], reply["execution_count"]), ("error", 1))
        self.assertTrue(self.client.hb_channel.is_beating())


if __name__ == "__main__":
    unittest.main()
