-- The programs of `games.wurm`.

local work = {}

local function next_random(seed)
  return (seed * 1103 + 12345) % 1048573
end

local function make_grid(size, share)
  local grid, seed = {}, 7
  for y = 1, size do
    local row = {}
    for x = 1, size do
      seed = next_random(seed)
      row[x] = seed % 100 < share and 1 or 0
    end
    grid[y] = row
  end
  return grid
end

function work.grids()
  local size = 128
  local grid, next = make_grid(size, 35), make_grid(size, 0)
  for _ = 1, 300 do
    for y = 2, size - 1 do
      for x = 2, size - 1 do
        local around = -grid[y][x]
        for dy = -1, 1 do
          for dx = -1, 1 do around = around + grid[y + dy][x + dx] end
        end
        next[y][x] = (around == 3 or around == 2 and grid[y][x] == 1) and 1 or 0
      end
    end
    grid, next = next, grid
  end
  local total = 0
  for _, row in ipairs(grid) do
    for _, cell in ipairs(row) do total = total + cell end
  end
  return total
end

local STEPS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }

function work.searches()
  local size, total = 200, 0
  local walls = make_grid(size, 25)
  for first = 0, 99 do
    local distance, open_x, open_y, at = {}, { first }, { first }, 1
    for i = 1, size * size do distance[i] = -1 end
    distance[first * size + first + 1] = 0
    while at <= #open_x do
      local x, y = open_x[at], open_y[at]
      at = at + 1
      for _, step in ipairs(STEPS) do
        local nx, ny = x + step[1], y + step[2]
        if nx >= 0 and ny >= 0 and nx < size and ny < size and walls[ny + 1][nx + 1] ~= 1 and distance[ny * size + nx + 1] < 0 then
          distance[ny * size + nx + 1] = distance[y * size + x + 1] + 1
          total = total + distance[ny * size + nx + 1]
          open_x[#open_x + 1], open_y[#open_y + 1] = nx, ny
        end
      end
    end
  end
  return total
end

local Unit = {}
Unit.__index = Unit
function Unit:act(other) other:hurt(3) end
function Unit:hurt(amount) self.health = (self.health - amount) % 1000 end

local Knight = setmetatable({}, Unit)
Knight.__index = Knight
function Knight:act(other) other:hurt(5 + self.health % 3) end
function Knight:hurt(amount) Unit.hurt(self, math.max(amount - self.armour, 1)) end

local Healer = setmetatable({}, Unit)
Healer.__index = Healer
function Healer:act(other) other.health = other.health + 4 end

function work.methods()
  local units, classes, total = {}, { Unit, Knight, Healer }, 0
  for i = 0, 899 do units[i + 1] = setmetatable({ health = 100, armour = 2 }, classes[i % 3 + 1]) end
  for round = 0, 7999 do
    for i = 0, 899 do units[i + 1]:act(units[(i + round) % 900 + 1]) end
  end
  for _, unit in ipairs(units) do total = total + unit.health end
  return total
end

local function quicksort(items, low, high)
  if low >= high then return end
  local pivot, i, j = items[math.floor((low + high) / 2)], low, high
  while i <= j do
    while items[i] < pivot do i = i + 1 end
    while items[j] > pivot do j = j - 1 end
    if i <= j then
      items[i], items[j] = items[j], items[i]
      i, j = i + 1, j - 1
    end
  end
  quicksort(items, low, j)
  quicksort(items, i, high)
end

function work.sorting()
  local items, seed = {}, 1
  for i = 1, 600000 do
    seed = next_random(seed)
    items[i] = seed
  end
  quicksort(items, 1, #items)
  return items[1001] + items[300001]
end

function work.strings()
  local names, counts, size = { "orc", "elf", "troll", "wyrm", "imp" }, {}, 0
  for i = 0, 199999 do
    local line = names[i % 5 + 1] .. " hits " .. names[i * 3 % 4 + 1] .. " for " .. i % 97
    for word in line:gmatch("[^ ]+") do counts[word] = (counts[word] or 0) + 1 end
  end
  for _ in pairs(counts) do size = size + 1 end
  return size + counts.orc
end

-- With the parts of a vector written out, as Lua is written for speed.
function work.vectors()
  local birds, near = {}, 0
  for i = 0, 199 do birds[i + 1] = { x = i % 7 * 8, y = i % 5 * 8, z = math.floor(i / 35) * 8, sx = 0, sy = 0, sz = 0 } end
  for _ = 1, 300 do
    for i = 1, 200 do
      local bird, px, py, pz = birds[i], 0, 0, 0
      for j = 1, 200 do
        local other = birds[j]
        local x, y, z = bird.x - other.x, bird.y - other.y, bird.z - other.z
        if x * x + y * y + z * z < 100 then
          px, py, pz = px + x * 0.25, py + y * 0.25, pz + z * 0.25
          near = near + 1
        end
      end
      bird.sx, bird.sy, bird.sz = px, py, pz
    end
  end
  return near
end

function work.nothing()
  return 0
end

print(work[arg[1]]())
