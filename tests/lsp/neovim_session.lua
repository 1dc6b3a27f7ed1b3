-- A user's session in project/, which presses the keys that the manual names and looks at what Neovim shows.

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "mtx", false)
end

local function expect(what, holds)
  assert(vim.wait(100000, holds, 10), what)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function shows_lens(words)
  for _, space in pairs(vim.api.nvim_get_namespaces()) do
    local marks = vim.api.nvim_buf_get_extmarks(0, space, 0, -1, { details = true })
    if vim.inspect(marks):find(words, 1, true) then return true end
  end
  return false
end

local function expect_popup(words)
  expect("a popup with " .. words, function()
    for _, window in ipairs(vim.api.nvim_list_wins()) do
      local floats = vim.api.nvim_win_get_config(window).relative ~= ""
      if floats and text_of(vim.api.nvim_win_get_buf(window)):find(words, 1, true) then
        vim.api.nvim_win_close(window, true)
        return true
      end
    end
    return false
  end)
end

local function expect_codes(codes)
  expect("the diagnostics " .. vim.inspect(codes), function()
    return vim.deep_equal(vim.tbl_map(function(one) return one.code end, vim.diagnostic.get(0)), codes)
  end)
end

local function session()
  local main = vim.api.nvim_get_current_buf()
  expect("shared bytes", function() return shows_lens("256 shared bytes") end)
  assert(vim.bo.filetype == "dslc" and vim.bo.syntax == "cpp")

  press("3G$bbK")
  expect_popup("i32 = 64")

  press("A<BS> + nope;<Esc>")
  expect_codes({ "syntax" })
  press("u")
  expect_codes({})

  expect("the definition", function() -- Neovim waits only a second for it.
    press("3G$bb<C-]>")
    return vim.fn.expand("%:t") == "sizes.dsl" and vim.fn.line(".") == 2
  end)
  local sizes = vim.api.nvim_get_current_buf()
  press("<C-t>")
  press("3G$bbgrr")
  expect("references", function() return #vim.fn.getqflist() == 5 end)
  vim.cmd("cclose")

  vim.ui.input = function(_, take) take("COUNT") end
  press("3G$bbgrn")
  expect("a rename", function()
    return text_of(main):find("😀 %*/ shared f32 tile%[COUNT%];") and text_of(sizes):find("i32 COUNT = 8") ~= nil
  end)

  -- A headless Neovim can't wait in insert mode, so this asks as its completion does.
  press("5Gopair.<Esc>")
  local position = { line = 5, character = #vim.fn.getline(6) }
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = position }
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", place, 100000))
  assert(#answer.result == 2 and answer.result[2].label == "second", "completion")
  press("ccmin(1, 2<Esc>")
  vim.lsp.buf.signature_help()
  expect_popup("min(a, b)")
  press("dd")

  vim.cmd("silent write")
  expect("a proof", function() return shows_lens("proved, for every launch") end)
  press("5Gdd")
  expect("no verdict", function() return not shows_lens("proved") end)
  vim.cmd("silent write")
  expect("a refutation", function() return shows_lens("refuted") and #vim.diagnostic.get(0) > 0 end)

  for _, command in ipairs({ "saveas", "file" }) do
    vim.cmd("silent " .. command .. " by_" .. command .. ".dsl")
    press("u")
    expect("no verdict after :" .. command, function() return not shows_lens("refuted") end)
    vim.cmd("silent write")
    expect("a proof after :" .. command, function() return shows_lens("proved, for every launch") end)
    press("5Gdd")
    expect("no proof after :" .. command, function() return not shows_lens("proved") end)
    vim.cmd("silent write")
    expect("a refutation after :" .. command, function() return shows_lens("refuted") end)
  end

  press("gO")
  expect("the outline", function()
    return vim.bo.buftype == "quickfix" and text_of(0):find("reverse\n.*tile") ~= nil
  end)

  vim.api.nvim_set_current_buf(main)
  assert(shows_lens("refuted"))
  for _, client in pairs((vim.lsp.get_clients or vim.lsp.get_active_clients)()) do
    if vim.fn.has("nvim-0.11") == 1 then client:stop() else client.stop() end
  end
  expect("no verdict without a server", function() return not shows_lens("refuted") end)
end

vim.defer_fn(function()
  local has_passed, problem = xpcall(session, debug.traceback)
  io.stdout:write(has_passed and "all steps passed\n" or problem)
  vim.cmd(has_passed and "qall!" or "cquit")
end, 0)
