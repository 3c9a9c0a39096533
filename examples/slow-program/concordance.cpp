#include <algorithm>
#include <cctype>
#include <cstdio>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

using Words = std::vector<std::string>;

std::string make_text(int words) {
  std::minstd_rand random;
  std::string text;
  for (int i = 0; i < words; ++i) {
    for (auto n = random() % 60 * (random() % 60) * 7919 + 1000; n > 0; n /= 26) text += char('A' + n % 26);
    text += ' ';
  }
  return text;
}

std::string lower_case(std::string word) {
  for (char& c : word) c = char(std::tolower(c));
  return word;
}

Words split(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> word;) words.push_back(lower_case(word));
  return words;
}

int edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<int>> cost(a.size() + 1, std::vector<int>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = int(i + j);
      } else {
        cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      }
    }
  }
  return cost.back().back();
}

class Index {
 public:
  void add(const std::string& word, int place) {
    if (!has(word)) known_.push_back(word);
    places_[word].push_back(place);
  }

  bool has(const std::string& word) const { return std::find(known_.begin(), known_.end(), word) != known_.end(); }

  std::string suggest(const std::string& word) const {
    return *std::min_element(known_.begin(), known_.end(), [&](const std::string& a, const std::string& b) {
      return edit_distance(word, a) < edit_distance(word, b);
    });
  }

 private:
  Words known_;
  std::map<std::string, std::vector<int>> places_;
};

Index build_index(const Words& words) {
  Index index;
  int place = 0;
  for (const std::string& word : words) index.add(word, place++);
  return index;
}

size_t check_spelling(const Index& index, const Words& words) {
  size_t letters = 0;
  for (size_t i = 0; i < words.size(); i += 1000) letters += index.suggest(words[i] + "s").size();
  return letters;
}

int main() {
  const Words words = split(make_text(600000));
  const Index index = build_index(words);
  std::printf("%zu\n", check_spelling(index, words));
}
