// outcomes: y 4
// check: series
functions {
  real walk_lpdf(vector y, real s) {
    int n = rows(y);
    return normal_lpdf(y[2:n] | y[1:(n - 1)], s);
  }
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
}
model {
  s ~ exponential(1);  // prior
  y ~ walk(s);
}
