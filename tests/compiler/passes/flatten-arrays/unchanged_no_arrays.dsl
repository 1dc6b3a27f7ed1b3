kernel k() { sync(); }
