data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  array[J] ordered[K] m;
}
model {
  for (j in 1:J) {
    for (k in 1:K) m[j, k] ~ normal(0, k * j);
  }
}
