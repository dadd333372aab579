// outcomes: y 5
// check: series
functions {
  vector smoothed(vector v, real k) {
    vector[rows(v)] level;
    level[1] = 0;
    for (i in 2:rows(v)) level[i] = k * v[i - 1] + (1 - k) * level[i - 1];
    return level;
  }
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  y ~ normal(smoothed(y, 0.5 + p / 2), s);
}
