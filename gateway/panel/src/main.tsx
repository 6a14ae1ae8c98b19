import { render } from "preact";
import { App } from "./app";
import { watchAttention } from "./state/attention";
import { startOutbox } from "./state/outbox";
import { watchProfiles } from "./state/profiles";
import { startRouting } from "./state/route";
import { startConnection } from "./state/server";
import { watchSessions } from "./state/sessions";
import { report } from "./state/toasts";
import "./styles/index.css";

startRouting();
startConnection();
watchSessions();
watchAttention();
watchProfiles();
startOutbox().catch(report);
render(<App />, document.body);
