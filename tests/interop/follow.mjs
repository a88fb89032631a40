// Prints the events at a URL, leaving all reconnecting to the library.
import { EventSource } from "eventsource";

const source = new EventSource(process.argv[2]);
for (const type of ["ready", "message:new"]) {
  source.addEventListener(type, ({ lastEventId, data }) => {
    console.log(JSON.stringify({ id: lastEventId, type, data: JSON.parse(data) }));
  });
}
