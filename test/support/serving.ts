import { IncomingMessage, RequestListener, ServerResponse } from 'node:http';

/** As on any real server, a caller that hangs up before its request is whole gets no answer, and is no error. */
export const serving =
  (answer: (request: IncomingMessage, response: ServerResponse) => Promise<void>): RequestListener =>
  (request, response) =>
    void answer(request, response).catch((error) => {
      if (error !== request.errored) throw error;
    });
