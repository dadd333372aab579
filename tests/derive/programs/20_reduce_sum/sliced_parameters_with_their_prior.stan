// outcomes: Y 6
functions {
  real part(array[] real effect, int start, int end, matrix Y, real s) {
    real lp = normal_lpdf(effect | 0, 2);
    for (j in start:end) lp += normal_lpdf(Y[j] | effect[j - start + 1], s);
    return lp;
  }
}
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  real<lower=0> s;
  array[J] real effect;
}
model {
  s ~ exponential(1);  // prior
  target += reduce_sum(part, effect, 1, Y, s);
}
