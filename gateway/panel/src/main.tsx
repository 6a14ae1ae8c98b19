import { render } from "preact";
import { App } from "./app";
import { watchAttention } from "./state/attention";
import { startOutbox } from "./state/outbox";
import { loadProfiles } from "./state/profiles";
import { startRouting } from "./state/route";
import { ignore, onConnect, startConnection } from "./state/server";
import { watchSessions } from "./state/sessions";
import { report } from "./state/toasts";
import "./styles/index.css";

startRouting();
startConnection();
watchSessions();
watchAttention();
onConnect(() => loadProfiles().catch(ignore));
startOutbox().catch(report);
render(<App />, document.body);
