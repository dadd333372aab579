// outcomes: pick 5
// observed: pick
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  simplex[K] theta;
}
model {
  for (i in 1:N) target += log(theta[pick[i]]);  // no replicates: hand
}
