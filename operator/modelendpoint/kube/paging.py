"""Keep each page of a list small. The API server limits a page only by count, and one object can have megabytes."""

import aiohttp

PAGE_SIZE = 100
MAX_PAGE_BYTES = 2 * 1024 * 1024


class PageSizer:
    """Chooses the `limit` for each page of one list."""

    def __init__(self) -> None:
        self.limit = PAGE_SIZE

    async def read(self, response: aiohttp.ClientResponse) -> bytes | None:
        """Return the page's body, or None if it is too large and must be requested again with the new `limit`."""
        chunks, size = [], 0
        async for chunk in response.content.iter_any():
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_PAGE_BYTES and self.limit > 1:
                response.close()
                self.limit = max(1, self.limit // 10)
                return None
        if size < MAX_PAGE_BYTES // 4:
            self.limit = min(PAGE_SIZE, self.limit * 2)
        return b"".join(chunks)
