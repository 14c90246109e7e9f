// Recording a voice-over with the microphone.

import { button, clock, h } from "./dom.js";

// `take` is given the recording as a file. Leaving the screen ends the recording, and keeps it.
export function recordButton(take, signal) {
  const elapsed = h("span.recording");
  let recorder;

  async function microphone() {
    try {
      // These are made for calls, and would clip the starts of words.
      return await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } });
    } catch {
      throw new Error("The microphone cannot be used. Allow it for this page in the browser, or choose a file.");
    }
  }

  async function record() {
    const stream = await microphone(), began = performance.now();
    const timer = setInterval(() => (elapsed.textContent = `Recording, ${clock((performance.now() - began) / 1000)}`), 200);
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128000 });
    recorder.start();
    control.textContent = "Stop recording";
    control.dataset.unsaved = "";
    const { data } = await new Promise((ended) => (recorder.ondataavailable = ended));
    for (const track of stream.getTracks()) track.stop();
    clearInterval(timer);
    [recorder, control.textContent, elapsed.textContent] = [undefined, "Record", ""];
    const suffix = data.type.match(/\/(\w+)/)?.[1] ?? "webm";
    await take([new File([data], `Recording ${new Date().toTimeString().slice(0, 5).replace(":", ".")}.${suffix}`)]);
    delete control.dataset.unsaved;
  }

  const control = button("Record", () => (recorder ? recorder.stop() : record()));
  signal.addEventListener("abort", () => recorder?.stop());
  return [control, elapsed];
}
