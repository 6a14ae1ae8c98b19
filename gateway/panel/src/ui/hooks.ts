import { useEffect, useRef, useState } from "preact/hooks";
import { toFailure } from "../protocol/connection";
import type { Failure } from "../protocol/types";
import { server } from "../state/server";

/** Runs `load` whenever `inputs` change, keeping the previous value meanwhile. A late answer is dropped. */
export function useLoaded<T>(load: () => Promise<T> | undefined, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; failure?: Failure }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let current = true;
    load()?.then(
      (value) => current && setState({ value }),
      (error) => current && setState({ failure: toFailure(error) }),
    );
    return () => {
      current = false;
    };
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

/** `useLoaded` for calls to the server, which are made again after a reconnect. */
export function useQuery<T>(load: () => Promise<T> | undefined, inputs: unknown[]) {
  return useLoaded(load, [...inputs, server.epoch.value]);
}

/** Returns `value` as it was when it last stayed the same for `ms`. */
export function usePaused<T>(value: T, ms: number) {
  const [paused, setPaused] = useState(value);
  useEffect(() => {
    if (value === paused) return;
    const timer = setTimeout(() => setPaused(value), ms);
    return () => clearTimeout(timer);
  }, [value, paused, ms]);
  return paused;
}

/** Whether the element given the ref has come into view. It is watched only while `wanted`. */
export function useSeen(wanted: boolean) {
  const ref = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    if (!wanted || !ref.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((each) => each.isIntersecting) && setSeen(true),
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [wanted]);
  return { ref, seen };
}

/** Runs one user action at a time, and keeps its failure for showing in place. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; failure?: Failure }>({});
  const running = useRef(false);
  async function run(action: () => Promise<unknown>) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ failure: toFailure(error) });
    }
    running.current = false;
  }
  return { ...state, run };
}
