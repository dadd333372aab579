data {
  int<lower=1> K;
}
parameters {
  vector[K] level;  // no prior draws: level
}
model {
  target += -0.5 * dot_self(level[2:K] - level[1:(K - 1)]);
}
